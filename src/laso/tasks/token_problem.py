"""What the problems of all built-in tasks have in common."""

from laso.features.tokens import Tokens
from laso.native.primitives import reserve
from laso.native.struct import Ints
from laso.search.menu import NONE, SiteFeatures
from laso.search.problem import CompiledProblem


class TokenProblem(CompiledProblem):
    """A problem whose inputs are sentences, and whose sites are their tokens."""

    tokens: Tokens
    other_keys: Ints  # of the patterns after the site patterns
    keyed: int  # the position that they are for

    def start(self, x: int, state: Ints) -> None:
        self.keyed = NONE

    def read_keys(self, x: int, position: int) -> None:
        """Fill `other_keys`, once for all the nodes of a beam."""
        tokens = self.tokens
        if position != self.keyed:
            self.keyed = position
            reserve(self, "other_keys", len(tokens.patterns))
            for n in range(len(tokens.patterns) - tokens.site_patterns):
                self.other_keys[n] = tokens.key(tokens.site_patterns + n, x, position)

    def sites(self, x: int) -> int:
        return self.tokens.length(x)

    def site_features(self, x: int, features: SiteFeatures) -> None:
        self.tokens.add_features(x, features)
