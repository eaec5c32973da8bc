"""Holds a suite: a game, how to start it, and the movies to play on it."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.game.build import Build
from harness.movies import Movie, load_movie
from harness.run import Recording, Start
from harness.support.settings import Section


@dataclass(frozen=True)
class Case:
    """Pairs a movie with the golden of the same name. The golden need not exist."""

    name: str
    movie: Path | None
    golden: Path

    @property
    def actual(self) -> Path:
        return self.golden.with_name(f"{self.golden.name}.actual")


@dataclass(frozen=True)
class Suite:
    folder: Path
    rom: Path
    layout: Path | None = None
    symbols: Path | None = None
    """None to look beside the ROM."""
    start: Start = field(default_factory=Start)
    start_offset: int | None = None
    """For movies that do not state one. None leaves it to the kind of movie."""
    budgets: Section | None = None
    checks: Section | None = None
    cases: tuple[Case, ...] = ()
    is_whole: bool = True
    """Whether those are all the cases of the folder."""

    def build(self) -> Build:
        return Build(self.rom, self.layout, self.symbols)

    def movie(self, path: Path, start_offset: int | None = None) -> Movie:
        """Reads a movie. A `start_offset` overrides both the movie's and the suite's."""
        movie = load_movie(path)
        movie = movie if movie.states_offset else movie.starting_at(self.start_offset)
        return movie.starting_at(start_offset)

    def recording(self, movie: Movie) -> Recording:
        return Recording.of(movie, self.start)

    @property
    def frame_budget(self) -> int | None:
        return self.budgets.get("frame", int) if self.budgets else None

    def using(self, layout: Path | None, symbols: Path | None) -> "Suite":
        """Takes whichever of these is given in place of its own."""
        return replace(self, layout=layout or self.layout, symbols=symbols or self.symbols)

    def shard(self, number: int, shards: int) -> "Suite":
        """Deals the cases out in the order of their names. Shards are numbered from 1."""
        cases = self.cases[number - 1 :: shards]
        return replace(self, cases=cases, is_whole=self.is_whole and cases == self.cases)
