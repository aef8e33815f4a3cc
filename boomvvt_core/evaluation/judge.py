"""ABC, GC and OVQ, from a vision-language model on a server that the user names."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from statistics import fmean

from pydantic import ValidationError

from ..cache.keys import key_of
from ..errors import UserError
from ..media.atomic import write_atomically
from ..media.photo import read_photo
from ..progress import Progress, counted
from ..training.data.vision_language import VisionLanguageModel
from . import rubric
from .cases import listed
from .comparisons import Opened, Pair, extent
from .rubric import Grades
from .scores import Score
from .weights import Weights


class Judge:
    """Answers cost money, so each is kept in `folder`, and a second run asks only for those that are missing."""

    needs = ()

    def __init__(self, opened: Opened, model: VisionLanguageModel, folder: Path) -> None:
        self.pairs = opened.pairs("source", "The judge")
        self.model = model
        self.folder = folder
        opened.require("garment", "The judge")
        self.garments = {case.id: case.garment for case in opened.cases if case.garment}

    def load(self, paths: Mapping[Weights, Path]) -> None:
        self.model.check()

    def measure(self, progress: Progress) -> list[Score]:
        self.folder.mkdir(exist_ok=True)
        answers = {pair.name: self._grades(pair) for pair in counted(self.pairs, len(self.pairs), "judge", progress)}
        return [self._score(name, answers) for name in Grades.model_fields]

    def _grades(self, pair: Pair) -> Grades | str:
        """Or why there are none."""
        pictures = rubric.pictures_for(pair, read_photo(self.garments[pair.name]))
        cached = self.folder / f"{key_of(self.model.identity, rubric.QUESTION, pictures)}.json"
        with suppress(FileNotFoundError, ValidationError):
            return Grades.model_validate_json(cached.read_bytes())
        try:
            grades = self.model.ask(rubric.QUESTION, pictures, Grades, warmer_retries=False)
        except UserError as why:
            return str(why)
        write_atomically(cached, grades.model_dump_json().encode())
        return grades

    def _score(self, name: str, answers: dict[str, Grades | str]) -> Score:
        grades = {case: getattr(answer, name) for case, answer in answers.items() if isinstance(answer, Grades)}
        missing = [case for case in answers if case not in grades]
        protocol = (
            f"{self.model.label}; 0 to 5 by rubric {rubric.VERSION}, at temperature 0; shown the garment, "
            f"{rubric.MOMENTS} moments and {rubric.RUN} consecutive frames, out of {extent(self.pairs)}; "
            f"the mean of {len(grades)} of {len(answers)} videos" + (f". Missing: {listed(missing)}" if missing else "")
        )
        return Score(
            name,
            fmean(grade.score for grade in grades.values()) if grades else None,
            protocol,
            higher_is_better=True,
            by_case={case: grades[case].score if case in grades else None for case in answers},
            reasons={case: grades[case].reason if case in grades else str(why) for case, why in answers.items()},
            labelled_by=self.model.label,
        )
