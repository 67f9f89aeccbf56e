"""A wearer's own actions, and Lopez-Nava and Munoz-Melendez's experiment."""

from pathlib import Path
from typing import Annotated

import typer

from homehark.options import HOUSEHOLD_MODELS, Out, Seed
from homehark.replacing import replacing

EXAMPLES = (
    "A wearer's folder of recorded examples, or a folder with a subfolder of motion files for each action"
)


def train(
    data: Annotated[Path, typer.Argument(help=f"{EXAMPLES}.")],
    wearer: Annotated[
        str | None, typer.Option(help="Whose model it is.", show_default="the folder's name")
    ] = None,
    out: Out = HOUSEHOLD_MODELS,
) -> None:
    """Learn one wearer's own actions. A running homehark picks the model up, and the old one is kept."""
    from homehark_shared.config.section import slug
    from homehark_training.actions import own, report
    from homehark_training.actions.takes import read_takes

    wearer_id = slug(wearer or data.resolve().name)
    takes, before = read_takes(data), own.f1_of_model(out, wearer_id)
    with replacing(out, f"actions/{wearer_id}"):
        folder, tally = own.train(takes, out, wearer_id)
        report.show_actions("Each action, on examples that were held back", tally)
        report.show_scores("All actions, a step of 2 s at a time", {wearer_id: tally})
        if before:
            report.show_change(before, own.f1_of_model(out, wearer_id))
        print(f"{own.SPLIT}\nSaved in {folder}, for the wearer whose id is {wearer_id}.")


def evaluate(
    data: Annotated[Path, typer.Argument(help=f"The corpus. Or: {EXAMPLES}.")], seed: Seed = 0
) -> None:
    """The paper's tables and homehark's own scores. On the corpus, also orientation and the watch."""
    from homehark_classify.store import locate, read_card
    from homehark_training.actions import body, own, report, sets
    from homehark_training.actions.paper_table import SHUFFLES, mixed_people, paper_table
    from homehark_training.actions.takes import read_takes

    is_corpus = any((folder / "recordings.csv").exists() for folder in (data, data / "motion"))
    takes = sets.dsa(data) if is_corpus else read_takes(data)
    report.show_paper_table(paper_table(takes, seed))
    streamed = body.person_left_out(takes) if is_corpus else own.score(takes)
    held_back = "a person left out" if is_corpus else "recordings held back"
    report.show_actions(f"homehark's classifier, {held_back}", streamed)
    scores = {
        f"mixed as in the paper, 10 s instances, {SHUFFLES} shuffles": mixed_people(takes, seed),
        f"{held_back}, streamed, 2 s steps": streamed,
    }
    report.show_scores("homehark's classifier" + " on dsa" * is_corpus, scores)
    if (data / "orientation").is_dir():
        report.show_orientation(data)
    if is_corpus:
        rows = [
            [name, f"{one['accuracy']:.1%}", f"{one['macro_f1']:.3f}"]
            for name, one in read_card(locate("watch")).scores.items()
        ]
        report.show("The watch, people left out, from its card", ["", "Accuracy", "Macro F1"], rows)
        print("`homehark evaluate watch` measures these afresh, which takes torch and several minutes.")
