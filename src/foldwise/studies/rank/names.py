"""What the name of a column or a row says about it."""

import re
from functools import lru_cache

_SUFFIX = "( ?(name|id|no|nr|num|number|idx|index))?s?"
_RUN = "run|repeat|repetition|rep|replicate|replication|resample|seed|random seed|trial|iter|iteration"
_FOLD = "((cv|k|outer|test|val|validation) ?)?(fold|split)"
_MODEL = "model|algorithm|method|classifier|regressor|learner|estimator|framework|param|模型|算法"
_STATISTIC = (
    "totals?|sum|means?|averages?|avg|median|overall|std|sd|stdev|deviation|wins|losses|ranks?|geomean"
    "|best|worst|max|min|maximum|minimum"
    "|summe|gesamt|mittelwert|durchschnitt|moyenne|promedio|平均值?|均值|平均序值|合计|总计"
)
_QUALIFIER = (
    "grand|sub|geometric|arithmetic|macro|standard|dev|of|over|all|across|data|sets?|datasets?|tasks"
    r"|score|accuracy|acc|error|auc|rmse|f1|ranking|ties|n|\d+"
)

ROLES = {
    "dataset": f"(data ?set|data|task|problem|benchmark|corpus|数据集){_SUFFIX}",
    "run": f"({_RUN}|random state){_SUFFIX}",
    "fold": f"({_FOLD}|cv){_SUFFIX}",
    "model_column": f"({_MODEL}){_SUFFIX}",
}
NOT_SCORES = (
    r"index( \d+)?|(.* )?id|.+ (std|sd|stdev)|(std|sd) .+|((train|test) )?size|(mean )?(fit|score) time"
    r"|((n|no|num|number)( of)? ?)?(rows|instances|samples|examples|features|attributes|classes)"
)
ONE_FOLD = rf"(.* |(r|{_RUN}) ?\d+)?{_FOLD} ?\d+.*"
ONE_RUN = rf"({_RUN}) ?\d+.*"
SUMMARY = f"(({_QUALIFIER}) )*({_STATISTIC})( ({_STATISTIC}|{_QUALIFIER}))*"
# pandas calls its totals All, but so is a data set called.
MARGIN = "all"


@lru_cache(maxsize=4_096)
def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", name.casefold()).strip()


def reads_as(pattern: str, name: str) -> bool:
    """Letter case and punctuation do not matter."""
    return bool(re.fullmatch(pattern, _words(name)))
