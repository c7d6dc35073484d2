"""Union-find: classes of things that are known to be equal."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Generic, TypeVar

Member = TypeVar("Member", bound=Hashable)


class EquivalenceClasses(Generic[Member]):
    """Each class is a tree, whose root is its leader. Until it is merged, a member is a class of its own."""

    def __init__(self) -> None:
        self._parents: dict[Member, Member] = {}

    def leader(self, member: Member) -> Member:
        while member in self._parents:
            parent = self._parents[member]
            self._parents[member] = self._parents.get(parent, parent)  # shorten the path for the next time
            member = parent
        return member

    def merge(self, member: Member, into: Member) -> None:
        """Make one class of the two. The leader of `into` stays the leader."""
        member, into = self.leader(member), self.leader(into)
        if member != into:
            self._parents[member] = into
