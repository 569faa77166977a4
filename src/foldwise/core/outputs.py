"""The boundary for predictions: users' truth and model outputs become Predictions here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Array, Codes, Column, Label
from foldwise.core.coding import check_same_coding, respellings
from foldwise.core.errors import InputError, RowError, listed, quoted
from foldwise.core.inputs import (
    as_numbers,
    as_weights,
    check_aligned,
    first_value,
    frozen,
    refuse_row,
    stacked,
    title_of,
)
from foldwise.core.labels import (
    Labels,
    answers_as_text,
    as_classes,
    as_labels,
    check_no_ignore_label,
    check_ordered,
    conventional_pair,
    find_class,
    positive_class,
    recoded,
    which_is_positive,
)
from foldwise.core.notes import Note
from foldwise.core.predictions import Output, Predictions
from foldwise.core.scores import (
    against_the_rest,
    are_logits,
    as_probabilities,
    check_scores_of_positive,
    labels_from_scores,
    log_odds,
)
from foldwise.core.tables import ScoreTable, is_table, one_hot_labels


@dataclass(slots=True)
class Coding:
    """All that is concluded from whole columns. `respelt` and `logits` are by the role of an output."""

    classes: list[Label]
    positive: int | None = None
    negative: int | None = None
    respelt: dict[str, dict[Label, Label]] = field(default_factory=dict)
    logits: set[str] = field(default_factory=set)


@dataclass(slots=True)
class ReadOptions:
    """How to read outputs. Reading adds what it assumed to `notes`, and leaves its conclusions in `found`.

    assumed_threshold:  cuts probabilities into labels when `threshold` is not given
    needs_order:        the classes are a scale
    cut_later:          scores get no labels, but for those of the models in `own_thresholds`, by place
    against_the_rest:   a named positive class makes two classes of many
    score_names:        the models' names, in the order of the outputs
    settled:            conclusions to follow instead of drawing them
    """

    needs: tuple[Output, ...]
    needs_positive: bool = False
    positive: object = None
    classes: Sequence[Label] | None = None
    threshold: float | None = None
    assumed_threshold: float | None = None
    keep_float32: bool = False
    unchecked: bool = False
    needs_order: bool = False
    cut_later: bool = False
    own_thresholds: Mapping[int, float] = field(default_factory=dict)
    against_the_rest: bool = False
    score_names: Sequence[str] = ()
    notes: list[str] = field(default_factory=list)
    found: Coding | None = None
    settled: Coding | None = None

    def for_parts(self) -> "ReadOptions":
        """Options that read any part of the data as the last rows were read."""
        return replace(self, settled=self.found, notes=[])


def as_predictions(
    truth: Column, outputs: Mapping[str, Column], options: ReadOptions, weights: Column | None = None
) -> list[Predictions]:
    """One Predictions for each output, all with the same classes. Keys are roles, for messages."""
    check_aligned({"the truth": truth, **columns_of(outputs), "the weights": weights})
    checked_weights = as_weights(weights)
    truth = stacked(truth)
    if "values" in options.needs:
        narrow, unchecked = options.keep_float32, options.unchecked
        true = as_numbers(truth, "the truth", keep_float32=narrow, unchecked=unchecked)
        models = []
        for role, values in outputs.items():
            said = as_numbers(stacked(values), role, keep_float32=narrow, unchecked=unchecked)
            models.append(Predictions(true, values=said))
    else:
        models = _classifications(truth, outputs, options)
    for model in models:
        model.weights = checked_weights
    return models


def columns_of(outputs: Mapping[str, Column]) -> dict[str, Column]:
    """The outputs, with each mapping of class to column taken apart."""
    columns: dict[str, Column] = {}
    for role, values in outputs.items():
        if type(values) is not np.ndarray and isinstance(values, Mapping):
            columns |= {f"{role} for {quoted(name, whole=True)}": column for name, column in values.items()}
        else:
            columns[role] = values
    return columns


def true_labels(truth: Column, classes: Sequence[Label] | None = None) -> Labels:
    """From a column of labels or a one-hot table, already `stacked`."""
    return one_hot_labels(truth, "the truth", classes) if is_table(truth) else as_classes(truth, "the truth")


def _classifications(truth: Column, outputs: Mapping[str, Column], options: ReadOptions) -> list[Predictions]:
    true = true_labels(truth, options.classes)
    coding = options.found = options.settled or Coding(_first_classes(true, truth, options.classes))
    titles = {}
    read = {}
    for role, values in outputs.items():
        titles[role] = title_of(values, role)
        read[role] = _read_output(stacked(values), role, true, coding, options)
    if not options.settled:
        _settle_positive(coding, true, read, outputs, options)
    classes = tuple(coding.classes)
    if options.needs_order and len(classes) != len(() if options.classes is None else options.classes):
        check_ordered(classes)
    codes = _codes_in(true, classes, {})
    models = []
    for place, (role, output) in enumerate(read.items()):
        model = Predictions(codes, classes, coding.positive, negative=coding.negative)
        if isinstance(output, Labels):
            model.labels = _codes_in(output, classes, coding.respelt[role])
        else:
            model.scores = output.in_order_of(classes) if isinstance(output, ScoreTable) else output
            if "probabilities" in options.needs:
                model.scores = as_probabilities(model.scores, titles[role])
            elif role in coding.logits:
                model.logits = model.scores
                model.scores = log_odds(model.logits)
            if model.scores.ndim == 1 and not options.settled:
                names = _names([outputs[role]], options.score_names[place : place + 1])
                check_scores_of_positive(model, titles[role], names, options.score_names)
        models.append(model)
    if (
        options.against_the_rest
        and len(classes) > 2
        and coding.positive is not None
        and coding.negative is None
    ):
        models = [against_the_rest(model) for model in models]
        _note(options, f"Every metric sets the class {quoted(classes[coding.positive])} against the rest.")
    for place, title in enumerate(titles.values()):
        if models[place].scores is not None:
            own = options.own_thresholds.get(place)
            cutting = options if own is None else replace(options, threshold=own, cut_later=False)
            _complete_from_scores(models[place], title, cutting)
    return models


def _note(options: ReadOptions, text: str) -> None:
    options.notes.append(Note(text, "reading"))


def _first_classes(true: Labels, truth: Column, declared: Sequence[Label] | None) -> list[Label]:
    if declared is None:
        check_no_ignore_label(true.classes, title_of(truth, "the truth"))
        return list(true.classes)
    labels = as_classes(declared, "the classes")
    if len(labels.classes) < len(labels.codes):
        raise InputError(f"A class occurs twice in classes={listed(list(declared))}.")
    classes = [labels.classes[code] for code in labels.codes]
    if undeclared := [label for label in true.classes if find_class(label, classes) is None]:
        raise InputError(f"The truth holds {listed(undeclared)}, which is not among the classes given.")
    as_in_truth = {find_class(label, classes): label for label in true.classes}
    return [as_in_truth.get(place, label) for place, label in enumerate(classes)]


def _read_output(
    values: Column, role: str, true: Labels, coding: Coding, options: ReadOptions
) -> Labels | Array | ScoreTable:
    """Labels, one column of scores, or scores by class. What it shows is added to `coding`."""
    if is_table(values):
        table = ScoreTable.of(values, role, coding.classes)
        only_highest = options.needs == ("labels",) and options.threshold is None and not options.cut_later
        ranked = not only_highest and "probabilities" not in options.needs
        if ranked and not options.settled and are_logits(table.matrix):
            coding.logits.add(role)
            _note(options, f"The scores of {role} are read as logits, and ranked as their softmax is.")
        return table
    if options.needs.count("labels") == len(options.needs) and options.threshold is None:
        if options.settled:
            labels = as_labels(values, role) if role in coding.respelt else None
        else:
            labels = _predicted_labels(values, role, true, coding, options)
        if labels is not None:
            return labels
    elif isinstance(first := first_value(values), str):
        advice = "This metric or threshold needs numeric scores."
        raise refuse_row(title_of(values, role), 0, f"the label {quoted(first)}", advice)
    # In 32 bits until it is cut, so that a score of 0.7 meets a threshold of 0.7.
    return as_numbers(values, role, keep_float32=True, unchecked="probabilities" in options.needs)


def _predicted_labels(
    values: Column, role: str, true: Labels, coding: Coding, options: ReadOptions
) -> Labels | None:
    """None if the values are scores: fractions that are not classes, or numbers beside two classes in words."""
    first = first_value(values)
    if isinstance(first, (float, np.floating)) and not first.is_integer() and first not in true.classes:
        return None
    title = title_of(values, role)
    try:
        said = as_labels(values, role)
    except RowError:  # Looking for words first would slow down every list of numbers.
        said = as_labels(answers_as_text(values), title)
    if said.classes == true.classes:
        coding.respelt[role] = {}
        return said
    known = true.classes if options.classes is None else coding.classes
    matches = respellings(said, known, title)
    strays = sorted(set(said.classes).difference(known, matches))
    if strays and isinstance(strays[0], Real):
        # Where a threshold is to be chosen between two classes, other numbers are grades on a scale.
        grades = options.cut_later and len(known) <= 2
        of_positive = len(known) <= 2 and not isinstance(true.classes[0], Real)
        if grades or of_positive or float in map(type, strays):
            return None
    elif strays and isinstance(true.classes[0], Real) and not _are_answers(strays, said):
        problem = f"the text {quoted(first)}, while the truth has numbers such as {quoted(true.classes[0])},"
        raise refuse_row(title, 0, problem, "Labels of mixed type cannot be compared.")
    if pairs := [f"{quoted(own)} as {quoted(meant)}" for own, meant in matches.items() if own != str(meant)]:
        _note(
            options, f"The labels of {role} are read in the truth's coding: {listed(pairs, 3, quote=False)}."
        )
    if strays:
        check_same_coding(true, said, matches, title)
        _note(options, f"The truth never holds {listed(strays)}, so {role} is wrong where it predicts that.")
    present = set(coding.classes)
    coding.classes += [label for label in (*matches.values(), *strays) if label not in present]
    limits.check_limit(len(coding.classes), limits.CLASSES, f"classes in the truth and {title}")
    coding.respelt[role] = matches
    return said


def _are_answers(strays: Sequence[Label], said: Labels) -> bool:
    """Beside numbered classes, text such as "invalid" is a wrong answer, unless it is all there is or holds scores."""
    fractions = any(
        str(label).lstrip("-").replace(".", "", 1).isdigit() and "." in str(label) for label in strays
    )
    return len(strays) < len(said.classes) and not fractions


def _names(columns: Iterable[Column], models: Sequence[str]) -> list[str]:
    own = [name for values in columns if isinstance(name := getattr(values, "name", None), str)]
    return [*own, *models]


def _settle_positive(
    coding: Coding,
    true: Labels,
    read: Mapping[str, object],
    outputs: Mapping[str, Column],
    options: ReadOptions,
) -> None:
    classes, asked = coding.classes, options.positive
    kinds = set(map(type, read.values()))
    single_scores = np.ndarray in kinds
    if kinds == {Labels} and not options.needs_positive and asked is None:
        return
    # Wrong answers beside two true classes make no third class.
    with_strays = len(true.classes) == 2 < len(classes) and all(
        len(output.classes) == 2 for output in read.values() if isinstance(output, ScoreTable)
    )
    with_strays &= options.classes is None and (asked is None or find_class(asked, true.classes) is not None)
    candidates = classes[:2] if with_strays else classes
    label = positive_class(candidates, asked)
    if label is None and single_scores:
        label = positive_class(candidates, None, _names(outputs.values(), options.score_names))
        if label is not None:
            why = f"{quoted(label)} is the positive class, because a score column is named after it."
            options.notes.append(Note(why, "positive_class"))
    if label is None:
        if options.needs_positive or single_scores or (len(candidates) <= 2 and "scores" in options.needs):
            raise _no_positive(candidates, single_scores)
        return
    if len(classes) == 1:  # A lone class gets its counterpart, so that something else can be predicted.
        pair = conventional_pair(classes) or ()
        classes.append(
            label if label != classes[0] else next((c for c in pair if c != label), f"not {label}")
        )
    coding.positive = classes.index(label)
    coding.negative = 1 - coding.positive if with_strays else None


def _no_positive(classes: Sequence[Label], single_scores: bool) -> InputError:
    if len(classes) <= 2:
        return which_is_positive(classes)
    instead = "give a column of scores per class" if single_scores else "use a metric such as macro_f1"
    return InputError(
        f"There are {len(classes):,} classes, {listed(classes)}. Either {instead}, or set one class "
        "against the rest with positive= (--positive on the command line)."
    )


def _codes_in(labels: Labels, classes: tuple[Label, ...], respelt: Mapping[Label, Label]) -> Codes:
    if labels.classes == classes[: len(labels.classes)] and not respelt:
        return labels.codes
    place = {label: code for code, label in enumerate(classes)}
    return frozen(recoded(labels.codes, [place[respelt.get(label, label)] for label in labels.classes]))


def _complete_from_scores(model: Predictions, title: str, options: ReadOptions) -> None:
    if "labels" in options.needs and not options.cut_later:
        cut = labels_from_scores(model, title, options.threshold, options.assumed_threshold, options.notes)
        model.labels = frozen(cut)
    if not options.keep_float32 and model.output("scores").dtype != np.float64:
        model.scores = frozen(model.output("scores").astype(np.float64))
    model.probabilities = model.scores if "probabilities" in options.needs else None
