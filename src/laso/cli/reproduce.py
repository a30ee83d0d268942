"""`laso reproduce`"""

import json
import logging
from pathlib import Path
from typing import Annotated

from laso.atomic import write_atomically
from laso.cli.declare import Option
from laso.cli.output import check_output, note
from laso.errors import OptionError
from laso.extras import require


def reproduce(
    output: Annotated[
        str,
        Option(
            "--output", "-o", metavar="FILE.html", help="The report. FILE.json has its figures."
        ),
    ] = "laso-report.html",
    quick: Annotated[bool, Option("--quick", help="Use a small part of the data.")] = False,
    chart: Annotated[
        str | None, Option(metavar="FILE.svg", help="Also save the chunking chart alone.")
    ] = None,
) -> None:
    """Run the experiments of the LaSO slides, and write a report."""
    require("plot", "reproduce")
    check_output(output, ())
    as_json = str(Path(output).with_suffix(".json"))
    paths = [output, as_json, *filter(None, [chart])]
    if len({Path(path).resolve() for path in paths}) < len(paths):
        raise OptionError(f"{output}: the report, its JSON and the chart need different names")
    for path in paths[1:]:
        check_output(path, ())

    from laso.experiments import charts, data, report, slides

    found = data.get_data()
    logging.getLogger("laso").setLevel(logging.WARNING)  # each model would describe itself
    scale = slides.QUICK if quick else slides.FULL
    figures = slides.run(found, scale, lambda text: note(f"laso: {text}"))
    write_atomically(as_json, json.dumps(figures, indent=1).encode())
    write_atomically(output, report.page(figures).encode())
    if chart:
        write_atomically(chart, charts.chunking_chart(figures).encode())
    note(f"laso: wrote {', '.join(paths)}")
