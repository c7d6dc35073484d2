"""Prints a line for each test in a JUnit report: passed, failure, error or skipped, and then its name."""

import sys
from xml.etree import ElementTree

for test in ElementTree.parse(sys.argv[1]).iter("testcase"):
    verdict = next((child.tag for child in test if child.tag in ("failure", "error", "skipped")), "passed")
    print(verdict, f"{test.get('classname')}/{test.get('name')}")
