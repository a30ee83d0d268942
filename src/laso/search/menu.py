"""What a problem fills in for the search: the moves of a state, and the features of sites."""

from typing import Annotated

import numpy as np

from laso.native.primitives import LANES, call, load, reserve, store
from laso.native.struct import Floats, Ints, Record, Records, Struct, record

NONE = -1

_GROUP = record(first=int, stop=int, arg=int, steps=int, terms=int, terms_stop=int, bias=int)
_TERM = record(key=int, value=float, site=int, count=int, shift=int)  # a feature, or some sites

KEPT_SITES = 256  # the sums of this many sites are kept, so a long input needs no more memory


class SiteSums(Struct):
    """For the sites met last, the sum of their features' weights in each column."""

    sums: Floats
    width: int
    sites: int  # of the input
    tags: Ints  # by place: `era` plus the site whose sums are there
    era: int
    fill_at: int  # an entry that sums a site and some after it,
    scorer_at: int  # and its first argument; a reference would make a cycle that holds the weights

    def find(self, site: int) -> int:
        """Where a site's sums start."""
        if not 0 <= site < self.sites:
            raise IndexError("a move uses a site that the input does not have")
        if self.tags[site & (KEPT_SITES - 1)] != self.era + site:
            call(self.fill_at, self.scorer_at, site)
        return self.start_of(site)

    def start_of(self, site: int) -> int:
        return (site & (KEPT_SITES - 1)) * self.width


class Menu(Struct):
    """The moves of one state, in groups.

    A group is a range of labels that share their features, so one look-up scores them all.
    `offer` opens a group, and the other methods describe the group opened last.

    A problem with many moves can save time by leaving out those that the search would drop, as
    `slack` and `only_good` tell. The others keep their order, their features and their scores.
    """

    labels: int
    slack: float = np.inf
    """The search drops the nodes that are this far behind the best of their level."""
    only_good: bool
    """It drops every move that has a loss."""

    site_sums: SiteSums
    groups: Annotated[Records, _GROUP]
    size: int
    terms: Annotated[Records, _TERM]
    term_count: int
    biases: Floats
    bias_count: int

    def clear(self) -> None:
        self.size = self.term_count = self.bias_count = 0

    def offer(self, first: int, stop: int, arg: int = 0, steps: int = 1) -> None:
        """Offer a move for each label in `range(first, stop)`.

        `arg` comes back to `apply` and `loss`. The moves go `steps` levels further; nodes compete
        for a beam only with those of their own level.
        """
        if not (0 <= first <= stop <= self.labels and steps > 0):
            raise IndexError("a group needs labels within the problem's, and at least one step")
        reserve(self, "groups", self.size + 1)
        group = self.groups[self.size]
        group.first, group.stop, group.arg, group.steps = first, stop, arg, steps
        group.terms = group.terms_stop = self.term_count
        group.bias = NONE
        self.size += 1

    def feature(self, key: int, value: float = 1.0) -> None:
        """Give the moves a feature, which has a weight for each label."""
        self._add_term(key, value, NONE, 0, 0)

    def site(self, site: int, shift: int = 0, count: int = 1) -> None:
        """Give the moves all the features of a site, or of `count` sites in a row.

        Each move gets the weights of label `label + shift`.
        """
        self._add_term(0, 1.0, site, count, shift)
        group = self.groups[self.size - 1]
        if site < 0 or group.first + shift < 0 or group.stop + shift > self.labels:
            raise IndexError("a site is negative, or its shift leaves the problem's labels")

    def bias(self, scores: Floats) -> None:
        """Add `scores[label]`, which is not learned, to each move. Minus infinity forbids it."""
        if self.size == 0 or len(scores) < self.groups[self.size - 1].stop:
            raise IndexError("a bias needs a group, and a score for each of its labels")
        group = self.groups[self.size - 1]
        count = group.stop - group.first
        if group.bias == NONE:
            group.bias = self.bias_count
            self.bias_count += count + LANES
            reserve(self, "biases", self.bias_count)
            for at in range(0, count, LANES):
                store(self.biases, group.bias + at, load(scores, group.first + at, count - at))
        else:
            for at in range(count):
                self.biases[group.bias + at] += scores[group.first + at]

    def site_scores(self, site: int, scores: Floats) -> None:
        """Set `scores[label]` to what a site adds to a move under the present weights."""
        if len(scores) < self.labels:
            raise IndexError("a site has a score for each label")
        start, sums, whole = self.site_sums.find(site), self.site_sums.sums, self.labels & -LANES
        for label in range(0, whole, LANES):
            store(scores, label, load(sums, start + label))
        for label in range(whole, self.labels):
            scores[label] = sums[start + label]

    def group_of(self, arg: int, label: int, earliest: int = 0) -> Record:
        """The group of a move. A menu that left groups out had it at an earlier place."""
        for g in range(earliest, self.size):
            group = self.groups[g]
            if group.arg == arg and group.first <= label < group.stop:
                return group
        raise ValueError("a problem offered different moves for the same state")

    def _add_term(self, key: int, value: float, site: int, count: int, shift: int) -> None:
        if self.size == 0:
            raise IndexError("a feature comes after the offer of its moves")
        reserve(self, "terms", self.term_count + 1)
        term = self.terms[self.term_count]
        term.key, term.value = key, value
        term.site, term.count, term.shift = site, count, shift
        self.term_count += 1
        self.groups[self.size - 1].terms_stop = self.term_count


class SiteFeatures(Struct):
    """The features of the sites in `range(first, stop)`, in any order.

    A site is a part of the input, such as a token, whose features no move changes. Their weights
    are summed once, however many hypotheses use them.
    """

    first: int
    stop: int
    sites: Ints
    keys: Ints
    values: Floats
    size: int
    dimensions: int
    vectors: Floats  # `dimensions` numbers for each site

    def clear(self, first: int, stop: int) -> None:
        self.first, self.stop, self.size = first, stop, 0
        reserve(self, "vectors", (stop - first) * self.dimensions)
        for at in range((stop - first) * self.dimensions):
            self.vectors[at] = 0

    def add(self, site: int, key: int, value: float = 1.0) -> None:
        """Give a site a feature."""
        self._check(site)
        at = self.extend(1)
        self.sites[at], self.keys[at], self.values[at] = site, key, value

    def extend(self, count: int) -> int:
        """Make room for features that the caller writes into `sites`, `keys` and `values`.

        It may write whole lanes: they have that much to spare.
        """
        if count < 0:
            raise IndexError("a count of features cannot be negative")
        self.size += count
        reserve(self, "sites", self.size + LANES)
        reserve(self, "keys", self.size + LANES)
        reserve(self, "values", self.size + LANES)
        return self.size - count

    def add_vector(self, site: int, vector: Floats, offset: int = 0) -> None:
        """Give a site dense features, which need no keys, from dimension `offset` on."""
        self._check(site)
        if offset < 0 or offset + len(vector) > self.dimensions:
            raise IndexError("a vector must fit in the problem's dimensions")
        for at in range(len(vector)):
            self.vectors[(site - self.first) * self.dimensions + offset + at] = vector[at]

    def _check(self, site: int) -> None:
        if not self.first <= site < self.stop:
            raise IndexError("features were given for a site that was not asked for")
