"""Random loop nests on small integer buffers, whose results show any change in the order of their accesses."""

from itertools import count

SIDE = 20
BUFFER = f"memref<{SIDE}x{SIDE}xi32>"
WINDOW = f"memref<{SIDE - 2}x{SIDE - 2}xi32, strided<[{SIDE}, 1], offset: ?>>"
# Every variable stays within 0 to 7, so these stay within a window.
SUBSCRIPTS = ["{0}"] * 8 + ["{0} + 1", "{0} + 1", "{0} + 2", "7 - {0}", "{0} floordiv 2", "{0} mod 3", "{0} * 2", "1"]
SUBSCRIPTS += ["{0} + {1}", "{0} - {1} + 7"]
BOUNDS = (
    ["0 to 6"] * 6 + ["0 to %n"] * 2 + ["1 to 7", "0 to 7 step 2", "1 to %n step 3", "%m to %n", "2 to 3", "0 to 0"]
)
BOUNDS += ["max affine_map<()[m] -> (m, 2)>()[%m] to min affine_map<()[n] -> (n, 6)>()[%n]"]
INNER_BOUNDS = [
    "0 to affine_map<(i) -> (i)>({0})",
    "affine_map<(i) -> (i)>({0}) to min affine_map<(i) -> (i + 3, 7)>({0})",
]
CONDITIONS = ["i - j >= 0", "i mod 2 == 0", "i - 2 >= 0, 9 - j >= 0", "i - j == 0", "i - 9 >= 0"]


class Writer:
    """`rng` is a random.Random. With `kind` "scf", the loops are scf.for and the accesses are those of memref."""

    def __init__(self, rng, kind):
        self.rng, self.kind, self.lines, self.numbers = rng, kind, [], count()
        self.buffers = {"%a": BUFFER, "%b": BUFFER, "%t": BUFFER}
        self.elements = []  # accessed so far, and still in scope
        # Half of the programs are regular, so that their nests can be tiled and fused, or very nearly.
        self.is_regular = self.sometimes(5)
        self.subscripts = ["{0}"] * 6 + ["{0} + 1", "{0} + 2", "7 - {0}"] if self.is_regular else SUBSCRIPTS
        self.bounds = [rng.choice(BOUNDS)] * 8 + ["1 to 7"] if self.is_regular else BOUNDS

    def sometimes(self, times_in_ten):
        return self.rng.random() < times_in_ten / 10

    def value(self, text):
        name = f"%v{next(self.numbers)}"
        self.lines.append(f"{name} = {text}")
        return name

    def element(self, buffer, variables):
        """The dialect of an access, and what follows its value."""
        if self.elements and self.sometimes(3):
            return self.rng.choice(self.elements)
        is_in_order = len(variables) > 1 and self.sometimes(9 if self.is_regular else 6)
        picks = variables[-2:] if is_in_order else self.rng.choices(variables, k=2)
        forms = [(self.rng.choice(self.subscripts), pick, self.rng.choice(variables)) for pick in picks]
        if self.kind == "affine" and self.sometimes(9):
            dialect, subscripts = "affine", [form.format(i, j) for form, i, j in forms]
        else:
            maps = [f"affine_map<(i, j) -> ({form.format('i', 'j')})>({i}, {j})" for form, i, j in forms]
            dialect, subscripts = "memref", [self.value(f"affine.apply {map}") for map in maps]
            if self.sometimes(1):
                subscripts[0] = self.value(f"arith.xori {subscripts[0]}, %c1 : index")
        self.elements.append((dialect, f"{buffer}[{', '.join(subscripts)}] : {self.buffers[buffer]}"))
        return self.elements[-1]

    def mix(self, total, term):
        return self.value(f"arith.addi {self.value(f'arith.muli {total}, %three : i32')}, {term} : i32")

    def statement(self, variables, total):
        rng, names = self.rng, list(self.buffers)
        target = self.element(target_name := rng.choice(names), variables)
        if self.sometimes(5):
            total = self.mix(total, self.value(f"arith.index_cast {rng.choice(variables)} : index to i32"))
        for _ in range(rng.randint(0, 2)):
            source = self.element(target_name if self.sometimes(3) else rng.choice(names), variables)
            total = self.mix(total, self.value("{}.load {}".format(*source)))
        self.lines.append("{}.store {total}, {}".format(*target, total=total))
        return total

    def head(self, variables, variable, carried):
        """A loop's first line, and its variable as an index."""
        rng = self.rng
        if self.kind == "affine":
            is_skewed = len(variables) > 1 and self.sometimes(1)
            bounds = rng.choice(INNER_BOUNDS).format(variables[-1]) if is_skewed else rng.choice(self.bounds)
            return f"affine.for {variable} = {bounds} {carried} {{", None
        bounds = ["%c0", "%c7", "%c1"]
        if self.sometimes(6):
            bounds = [rng.choice(each) for each in (["%c0", "%c1", "%m"], ["%c7", "%n"], ["%c1", "%c2", "%step"])]
        if self.sometimes(8):
            return "scf.for {} = {} to {} step {} {} {{".format(variable, *bounds, carried), None
        sign = "" if "%n" in bounds else rng.choice(["", "unsigned"])
        bounds = [self.value(f"arith.index_cast {bound} : index to i8") for bound in bounds]
        return "scf.for {} {} = {} to {} step {} {} : i8 {{".format(sign, variable, *bounds, carried), "i8"

    def loop(self, variables, total, depth):
        variable, argument = (f"%v{next(self.numbers)}" for _ in range(2))
        carries = self.sometimes(0.5 if self.is_regular else 2)
        head, narrow = self.head(variables, variable, f"iter_args({argument} = {total}) -> (i32)" if carries else "")
        result = self.value(head) if carries else self.lines.append(head)
        if narrow:
            variable = self.value(f"arith.index_cast {variable} : {narrow} to index")
        inner = self.body(
            [*(each for each in variables if each != "%c1"), variable], argument if carries else total, depth
        )
        if carries and self.sometimes(5):
            inner = self.value(f"arith.addi {argument}, %three : i32")
        self.lines.append(f"{self.kind}.yield {inner} : i32 }}" if carries else "}")
        return result or total

    def body(self, variables, total, depth):
        outside = dict(self.buffers), list(self.elements)
        for _ in range(1 if self.is_regular and depth > 1 else self.rng.choice([1, 1, 2, 3])):
            if depth > 1 and (self.is_regular or self.sometimes(8)):
                total = self.loop(variables, total, depth - 1)
            elif self.kind == "affine" and self.sometimes(1):
                operands = ", ".join(self.rng.choices(variables, k=2))
                self.lines.append(f"affine.if affine_set<(i, j) : ({self.rng.choice(CONDITIONS)})>({operands}) {{")
                self.body(variables, total, 1)
                self.lines.append("} else {")
                self.body(variables, total, 1)
                self.lines.append("}")
            else:
                if self.sometimes(0.3):
                    scratch = self.value(f"memref.alloca() : {BUFFER}")
                    self.lines.append(f"memref.copy %b, {scratch} : {BUFFER} to {BUFFER}")
                    self.buffers[scratch] = BUFFER
                if self.sometimes(0.5):
                    offset = self.value(f"affine.apply affine_map<(i) -> (i mod 3)>({variables[-1]})")
                    slice = f"[{offset}, 1] [{SIDE - 2}, {SIDE - 2}] [1, 1]"
                    self.buffers[self.value(f"memref.subview %a{slice} : {BUFFER} to {WINDOW}")] = WINDOW
                total = self.statement(variables, total)
        self.buffers, self.elements = outside
        return total


def program(rng, kind):
    """@f(a, b, m, n, step) changes a and b, and gives a third buffer and a number. @g may pass it one buffer twice."""
    w, total = Writer(rng, kind), "%three"
    for _ in range(rng.randint(2, 3)):
        total = w.loop(["%c1"], total, rng.choice([1, 2, 2, 2, 2, 2, 3]))
        if w.sometimes(2):
            total = w.statement(["%c1"], total)
    signature = f"(%a: {BUFFER}, %b: {BUFFER}, %m: index, %n: index, %step: index) -> ({BUFFER}, i32)"
    passed = rng.choice(["%a, %b", "%b, %a", "%a, %b", "%a, %a"])
    constants = "".join(f"%c{number} = arith.constant {number} : index\n" for number in (0, 1, 2, 7))
    body = "\n".join(w.lines)
    return f"""func.func @f{signature} {{
{constants}%three = arith.constant 3 : i32
%t = memref.alloc() : {BUFFER}
memref.copy %b, %t : {BUFFER} to {BUFFER}
{body}
return %t, {total} : {BUFFER}, i32
}}
func.func @g{signature} {{
%r:2 = call @f({passed}, %m, %n, %step) : ({BUFFER}, {BUFFER}, index, index, index) -> ({BUFFER}, i32)
return %r#0, %r#1 : {BUFFER}, i32
}}"""
