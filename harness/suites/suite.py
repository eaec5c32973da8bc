"""Finds what a suite's folder holds: its settings, its movies and their goldens."""

from dataclasses import dataclass, replace
from pathlib import Path

from emu import PowerOn
from harness.game.build import Build
from harness.movies import MAX_START_OFFSET, MOVIE_SUFFIX, OTHER_MOVIE_SUFFIXES, Movie, load_movie
from harness.support.errors import HarnessError
from harness.support.settings import Section, read_settings
from harness.traces import TRACE_SUFFIX

FORMAT = 1
SETTINGS_NAME = "suite.toml"
LAYOUT_NAME = "layout.toml"


@dataclass(frozen=True)
class Case:
    """A movie and the golden of the same name. The golden need not exist."""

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
    layout: Path | None
    symbols: Path | None
    """None to look beside the ROM."""
    power_on: PowerOn
    cases: tuple[Case, ...]
    start_offset: int | None = None
    """For movies that do not state one. None leaves it to the kind of movie."""
    budgets: Section | None = None
    checks: Section | None = None

    def build(self) -> Build:
        return Build(self.rom, self.layout, self.symbols)

    def movie(self, path: Path) -> Movie:
        movie = load_movie(path)
        return movie if movie.states_offset else movie.starting_at(self.start_offset)

    @property
    def frame_budget(self) -> int | None:
        return self.budgets.get("frame", int) if self.budgets else None

    def using(self, layout: Path | None, symbols: Path | None) -> "Suite":
        """With whichever of these is given in place of its own."""
        return replace(self, layout=layout or self.layout, symbols=symbols or self.symbols)

    def only(self, movie: Path) -> "Suite":
        """With one case, for this movie in its folder."""
        goldens = _by_stem(_files_in(self.folder), TRACE_SUFFIX)
        return replace(self, cases=(_case(self.folder, movie.stem, movie, goldens),))

    def shard(self, number: int, shards: int) -> "Suite":
        """Deals the cases out in the order of their names. Shards are numbered from 1."""
        return replace(self, cases=self.cases[number - 1 :: shards])


def load_suite(folder: Path) -> Suite:
    files = _files_in(folder)
    return _configured(folder, files, _cases(folder, files))


def load_settings(folder: Path, rom: Path | None = None) -> Suite:
    """A suite without its cases, so the folder need hold no movie. `rom` replaces its own."""
    return _configured(folder, _files_in(folder), (), rom)


def settings_of(target: Path) -> Suite:
    """Those of a suite's folder; or for a ROM, the defaults."""
    if target.is_dir():
        return load_settings(target)
    return Suite(target.parent, target, None, None, PowerOn(), ())


def _configured(
    folder: Path, files: list[Path], cases: tuple[Case, ...], rom: Path | None = None
) -> Suite:
    by_name = {path.name.lower(): path for path in files}
    settings = Section({}, folder / SETTINGS_NAME)
    if SETTINGS_NAME in by_name:
        settings = read_settings(by_name[SETTINGS_NAME], FORMAT)
        settings.allow(
            "format", "rom", "layout", "symbols", "start_offset", "power_on", "budgets", "check"
        )
    start_offset = settings.get("start_offset", int)
    if abs(start_offset or 0) > MAX_START_OFFSET:
        raise settings.error(f"must be within {MAX_START_OFFSET} of 0", "start_offset")
    return Suite(
        folder,
        rom=rom or _named_file(settings, "rom") or _only_rom(folder, files),
        layout=_named_file(settings, "layout") or by_name.get(LAYOUT_NAME),
        symbols=_named_file(settings, "symbols"),
        power_on=_power_on(settings.section("power_on")),
        cases=cases,
        start_offset=start_offset,
        budgets=settings.section("budgets") if settings.get("budgets", dict) else None,
        checks=settings.section("check"),
    )


def _files_in(folder: Path) -> list[Path]:
    try:
        # Hidden files are editors' locks and macOS's `._` twins, never movies.
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except NotADirectoryError:
        raise HarnessError("this is a file; a suite is a folder of movies", folder) from None
    except OSError as error:
        raise HarnessError(f"cannot read: {error.strerror}", folder) from error


def _cases(folder: Path, files: list[Path]) -> tuple[Case, ...]:
    movies, goldens = _by_stem(files, MOVIE_SUFFIX), _by_stem(files, TRACE_SUFFIX)
    others = [path for path in files if path.suffix.lower() in OTHER_MOVIE_SUFFIXES]
    if not movies and not others:
        raise HarnessError(f"no movies ({MOVIE_SUFFIX}) in this folder", folder)
    # An .fm2 of the same name is taken for a conversion. Without one, an .mmo is an error.
    others.sort(key=lambda path: OTHER_MOVIE_SUFFIXES.index(path.suffix.lower()))
    movies = {path.stem: path for path in others} | movies
    names = sorted(movies.keys() | goldens.keys())
    return tuple(_case(folder, name, movies.get(name), goldens) for name in names)


def _case(folder: Path, name: str, movie: Path | None, goldens: dict[str, Path]) -> Case:
    return Case(name, movie, goldens.get(name, folder / f"{name}{TRACE_SUFFIX}"))


def _by_stem(files: list[Path], suffix: str) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in files:
        if path.suffix.lower() == suffix and found.setdefault(path.stem, path) != path:
            raise HarnessError(f"has the same name as {found[path.stem].name}; rename one", path)
    return found


def _named_file(settings: Section, key: str) -> Path | None:
    name = settings.get(key, str)
    if name is None:
        return None
    path = settings.file.parent / name.replace("\\", "/")  # a suite made on Windows runs anywhere
    if not path.is_file():
        raise settings.error(f"there is no file {path}", key)
    return path


def _only_rom(folder: Path, files: list[Path]) -> Path:
    roms = [path for path in files if path.suffix.lower() == ".nes"]
    if len(roms) == 1:
        return roms[0]
    found = f"several ROMs ({', '.join(rom.name for rom in roms)})" if roms else "no ROM"
    advice = f'name one in {SETTINGS_NAME}, with the lines format = {FORMAT} and rom = "game.nes"'
    raise HarnessError(f"{found} in this folder; {advice}", folder)


def _power_on(section: Section) -> PowerOn:
    section.allow("ram", "seed", "alignment")
    section.get("ram", str)
    section.get("seed", int)
    section.get("alignment", int)
    try:
        return PowerOn(**section.values)
    except ValueError as error:
        raise section.error(str(error)) from error
