"""A sweep's scores so far, as a table and as a figure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from evstudio.analysis.characterization.figures import Figure, Table
from evstudio.analysis.classification.recipe import Recipe
from evstudio.analysis.classification.sweeps.plan import Sweep, essence, typed
from evstudio.analysis.classification.sweeps.plot import sweep_figure, worded
from evstudio.analysis.classification.sweeps.point import Point
from evstudio.jobs.errors import InputError


@dataclass(frozen=True, eq=False)
class SweepResult:
    """`points` and `failures` are by the place of their recipe in `recipes`.

    `how` says what was scored on, and `resumed` how many points an earlier sweep had left.
    """

    plan: Sweep
    recipes: Sequence[Recipe]
    points: Mapping[int, Point]
    failures: Mapping[int, str]
    how: str
    simulated: bool
    resumed: int = 0

    @property
    def total(self) -> int:
        return len(self.recipes)

    @property
    def done(self) -> int:
        """With those that failed."""
        return len(self.points) + len(self.failures)

    @property
    def headline(self) -> str:
        return next((point.headline for point in self.points.values()), "score")

    @property
    def best_place(self) -> int:
        """Of equals, the first."""
        if not self.points:
            raise InputError("No point of the sweep has a score yet.")
        return max(sorted(self.points), key=lambda place: self.points[place].rank)

    @property
    def best(self) -> Recipe:
        return self.recipes[self.best_place]

    @property
    def best_in_words(self) -> str:
        unused = self.best.unused()
        return worded(self.best, (name for name in self.plan.vary if name not in unused))

    @property
    def problems(self) -> list[str]:
        """A line for each point that failed."""
        return [f"{self.named(place)}: {why}" for place, why in sorted(self.failures.items())]

    def named(self, place: int) -> str:
        cells = zip(self.plan.vary, self._cells(self.recipes[place]), strict=True)
        return ", ".join(f"{name}={cell}" for name, cell in cells if cell is not None)

    @cached_property
    def table(self) -> Table:
        """A row for each point that is done. A field that plays no part in it is empty."""
        names = [name for _, point in sorted(self.points.items()) for name in point.scores]
        names = list(dict.fromkeys([self.headline, *names]))
        has_chance = any(point.chance is not None for point in self.points.values())
        rows = []
        for place in sorted({*self.points, *self.failures}):
            row = self._cells(self.recipes[place])
            if point := self.points.get(place):
                row += [*map(point.mean, names), *[point.chance] * has_chance]
            else:
                row += [None] * (len(names) + has_chance)
            rows.append(row + [self.failures.get(place)] * bool(self.failures))
        extras = ["chance"] * has_chance + ["problem"] * bool(self.failures)
        return Table("Sweep", [*self.plan.vary, *names, *extras], rows)

    @cached_property
    def figure(self) -> Figure:
        scored = {essence(self.recipes[place]): point for place, point in self.points.items()}
        return sweep_figure(self.plan, scored, self.headline, self.how)

    def to_json(self) -> dict[str, object]:
        """Each of `points` is a row of the table."""
        headers = self.table.headers
        return {
            "varied": list(self.plan.vary),
            "folds": self.plan.folds,
            "scored_on": self.how,
            "simulated": self.simulated,
            "headline": self.headline,
            "points": [dict(zip(headers, row, strict=True)) for row in self.table.rows],
            "resumed": self.resumed,
            "failed": len(self.failures),
            "best": self.best.to_json(),
            "best_score": self.points[self.best_place].score,
        }

    def _cells(self, recipe: Recipe) -> list[str | float | None]:
        return [None if name in recipe.unused() else typed(recipe, name) for name in self.plan.vary]
