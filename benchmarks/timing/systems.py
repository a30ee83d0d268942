"""Each system with its settings. A table shows a name up to its first colon."""

from functools import partial

from timing.crfsuite import Crfs, Crfsuite, Pipeline
from timing.ours import Laso
from timing.peers import Nltk, Phonetisaurus, Scorer, Udpipe, Wabbit, WabbitParser

drop_in = partial(Crfsuite, algorithm=None, library="laso.crfsuite")

SYSTEMS = {
    "laso": Laso,
    "laso:1": partial(Laso, options="--epochs 1"),
    "laso:chunk": partial(Laso, options="--task chunk"),
    "laso:window": partial(Laso, template=True),
    "laso:window2": partial(Laso, template=True, options="--epochs 2"),
    "laso:hurried": partial(Laso, template=True, options="--epochs 2 --beam 2 --rate 0.1"),
    "laso:dicts": drop_in,
    "laso:lists": partial(drop_in, features="window"),
    "laso:address": partial(drop_in, features="address"),
    "CRFsuite": Crfsuite,
    "CRFsuite:window": partial(Crfsuite, features="window"),
    "CRFsuite:address": partial(Crfsuite, features="address"),
    "CRFsuite lbfgs:address": partial(Crfsuite, features="address", algorithm="lbfgs"),
    "CRFsuite:pipeline": Pipeline,
    "crfs:window": partial(Crfs, features="window"),
    "VW": Wabbit,
    "VW, 3 passes": partial(Wabbit, passes=3),
    "VW:window": partial(Wabbit, features="window"),
    "VW, 3 passes:window": partial(Wabbit, features="window", passes=3),
    "VW:parser": WabbitParser,
    "VW, 3 passes:parser": partial(WabbitParser, passes=3),
    "NLTK": Nltk,
    "UDPipe": Udpipe,
    "Phonetisaurus": Phonetisaurus,
    "seqeval": Scorer,
    "conlleval": partial(Scorer, program="from conlleval.__main__ import main; main()"),
    "udeval": partial(Scorer, program="from udtools.cli import main_eval; main_eval()"),
}
