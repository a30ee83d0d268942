"""`laso warmup`"""

from typing import Annotated

from laso.cli.declare import Option
from laso.cli.output import note


def warmup(
    portable: Annotated[
        bool, Option("--portable", help="Compile for every processor of this architecture.")
    ] = False,
) -> None:
    """Compile now all that later runs could need."""
    from laso.native import cache
    from laso.native.warmup import warm_up

    note(f"laso: filling {cache.root()}")
    note(f"laso: {warm_up(portable)} functions are ready")
