"""The PPU's registers and its timing quirks. Whole pictures are in test_picture.py."""

import pytest

from emu import Chips, Console, PowerOn
from tests import tiny
from tests.emu.helpers import VBLANK_CYCLE, at_cycle, run, state_of

SOLID = {"chr": b"\xff" * 0x2000}
FRAME_DOTS = 341 * 262


def store(addr, *values):
    """Six cycles a value."""
    return "".join(f"lda #{value} | sta {addr}\n" for value in values)


def address(addr):
    return store("$2006", addr >> 8, addr & 0xFF)


def warm(source, **options):
    return run(tiny.WARM_UP + source, **options)


def field(nes, name):
    return state_of(nes)[f"ppu.{name}"]


def test_a_ppu_that_warms_up_ignores_writes_until_the_first_pre_render_line():
    def scroll_after(cycle, warm_up=True):
        nes = run(at_cycle(cycle - 5) + store("$2005", 7), chips=Chips(ppu_warm_up=warm_up))
        return field(nes, "scroll.fine_x")

    assert scroll_after(100, warm_up=False) == 7
    first = (261 * 341 + 1) // 3 + 1
    assert (scroll_after(first - 1), scroll_after(first)) == (0, 7)


def test_vblank_lasts_twenty_lines():
    def flag(cycle):
        return run(f"{at_cycle(cycle - 3)} lda $2002").registers.a >> 7

    last = (261 * 341 + 1) // 3
    assert [flag(c) for c in (VBLANK_CYCLE[0] - 1, VBLANK_CYCLE[0] + 1, last, last + 1)] == [
        0,
        1,
        1,
        0,
    ]


@pytest.mark.parametrize(("mask", "dots"), [(0, 6 * FRAME_DOTS), (8, 6 * FRAME_DOTS - 3)])
def test_every_other_rendered_frame_is_a_dot_short(mask, dots):
    def elapsed():
        return 3 * nes.cycle - nes.ppu_position[1]

    nes = warm(store("$2001", mask))
    nes.run_frames(2)
    before = elapsed()
    nes.run_frames(6)
    assert elapsed() - before == dots


def test_scroll_and_address_share_one_register_and_one_toggle():
    source = store("$2000", 1) + store("$2005", 0x7D, 0x5E) + "bit $2002 | lda #$3D | sta $2006"
    nes = warm(source + "|" + store("$2005", 0xFF))
    assert (field(nes, "scroll.t"), field(nes, "scroll.fine_x")) == (0x7FEF, 5)


def test_data_reads_are_a_read_behind_except_from_the_palette():
    setup = address(0x2F00) + store("$2007", 0x11, 0x22) + address(0x3F00) + store("$2007", 0x2A)
    nes = warm(f"{setup} {address(0x2F00)} lda $2007 | ldx $2007 | ldy $2007")
    assert (nes.registers.x, nes.registers.y) == (0x11, 0x22)
    nes = warm(f"{setup} {address(0x3F00)} ldx $2007 | {address(0)} ldy $2007")
    assert (nes.registers.x, nes.registers.y) == (0x2A, 0x11)  # the nametable underneath


def test_a_second_read_in_the_next_cycle_gets_the_old_buffer():
    setup = address(0x2000) + store("$2007", 1, 2, 3, 4) + address(0x2000)
    nes = warm(f"{setup} lda $2007 | ldx #$10 | lda $20F7,x | ldy $2007")
    assert (nes.registers.a, nes.registers.y) == (1, 3)


def test_the_increment_can_be_a_row():
    nes = warm(store("$2000", 4) + address(0x2000) + store("$2007", 1, 2) + "nop")
    assert nes.ppu_memory[0x2000:0x2040:32] == b"\x01\x02"


def test_the_palette_has_six_bits_and_shares_its_backdrops():
    nes = warm(address(0x3F10) + store("$2007", 0xFF, 0x22) + "nop")
    assert nes.ppu_memory[0x3F00:0x3F02] + nes.ppu_memory[0x3F30:0x3F32] == b"\x3f\x01\x3f\x22"


def test_greyscale_masks_palette_reads():
    setup = address(0x3F01) + store("$2007", 0x2A) + store("$2001", 1)
    assert warm(f"{setup} {address(0x3F01)} lda $2007").registers.a == 0x20


def test_chr_rom_cannot_be_written():
    assert warm(address(0) + store("$2007", 0) + "nop", rom=SOLID).ppu_memory[0] == 0xFF


def test_write_only_registers_read_back_the_latch_until_it_decays():
    nes = run(store("$2002", 0x5A) + "ldx $2005 | lda $2002")
    assert (nes.registers.x, nes.registers.a) == (0x5A, 0x1A)
    nes.run_frames(5)
    assert nes.memory[0x2000] == 0x1A
    nes.run_frames(55)
    assert nes.memory[0x2000] == 0


# During rendering. It is switched on in the second vblank, so line 0 is a known cycle away.
# A cycle starts on the dots whose remainder by three is the line's.

LINE_0 = 2 * FRAME_DOTS - 1  # in dots; that frame skips one


def rendering(steps, oam=(), chr=SOLID["chr"], vram=None, mask=0x1E, end=(250, 0), alignment=0):
    """Runs each (line, dot, instruction) with its fourth cycle on that dot, or just after.

    A and X hold 0 and $1E. Returns the console at `end`.
    """
    page = [*oam, *[0xFF] * (256 - len(oam))]
    source = at_cycle(VBLANK_CYCLE[1] + 101) + store("$4014", ">oam") + store("$2001", mask)
    now = VBLANK_CYCLE[1] + 101 + 12
    now += 513 + (VBLANK_CYCLE[1] + 101 + 5) % 2
    for line, dot, instruction in [*steps, (*end, "")]:
        start = -(-(LINE_0 + line * 341 + dot) // 3) - 3
        gap = tiny.delay(start - now - 4) if start - now > 4 else ""
        source += (
            f"{gap} lda #0 | ldx #$1E | {instruction}\n" if start - now >= 4 else instruction + "\n"
        )
        now = start + 4
    source += f"done: jmp done | .org $FE00 | oam: .byte {','.join(map(str, page))}"
    nes = Console(tiny.rom(source, chr=chr), power_on=PowerOn(alignment=alignment))
    nes.ppu_memory[0x3F00:0x3F20] = b"\x0f" * 32
    for addr, value in (vram or {}).items():
        nes.ppu_memory[addr] = value
    nes.run_until(tiny.assemble(source)[1]["done"], max_cycles=200_000)
    return nes


def read_at(line, dot, register, **options):
    assert (LINE_0 + line * 341 + dot) % 3 == 0, "no cycle starts on this dot"
    return rendering([(line, dot, f"ldy {register}")], **options).registers.y


@pytest.mark.parametrize(("x", "hit"), [(98, 0x40), (99, 0x40), (100, 0), (101, 0)])
def test_sprite_0_shows_in_a_read_that_starts_a_dot_after_its_pixel(x, hit):
    assert read_at(11, 101, "$2002", oam=[10, 0, 0, x]) & 0x40 == hit


@pytest.mark.parametrize(
    ("x", "mask", "hit"),
    [(254, 0x1E, 1), (255, 0x1E, 0), (0, 0x1E, 1), (0, 0x1A, 0), (0, 0x1C, 0), (1, 0x18, 1)],
)
def test_sprite_0_misses_the_last_column_and_clipped_pixels(x, mask, hit):
    assert rendering([], oam=[9, 0, 0, x], mask=mask).memory[0x2002] >> 6 & 1 == hit


EIGHT = [20, 0, 0, 0] * 8
AWAY = [200, 200, 200, 200]


@pytest.mark.parametrize(
    ("rest", "overflow"),
    [
        ([], 0),
        ([20, 0, 0, 0], 1),
        ([*AWAY, 20, 200, 200, 200], 0),  # a real ninth, missed by the diagonal search
        ([*AWAY, 200, 20, 200, 200], 1),  # a tile number, taken for a Y
    ],
)
def test_the_overflow_search_is_diagonal(rest, overflow):
    assert rendering([], oam=EIGHT + rest, end=(100, 0)).memory[0x2002] >> 5 & 1 == overflow


def test_the_sprite_flags_are_sampled_later_in_a_read_than_vblank():
    assert read_at(261, 0, "$2002", oam=[*EIGHT, 20, 0, 0, 0], end=(262, 0)) & 0xE0 == 0x80


@pytest.mark.parametrize(
    ("dot", "expected"),
    [(32, 0xFF), (65, 9), (68, 0x11), (71, 0x33), (257, 9), (263, 0x33), (332, 9)],
)
def test_2004_shows_the_search_and_the_fetches(dot, expected):
    assert read_at(11, dot, "$2004", oam=[9, 0x11, 0x22, 0x33]) == expected


def test_a_write_to_2004_while_rendering_skips_a_sprite_instead():
    nes = rendering([(10, 325, "sta $2004")], oam=[1, 2, 3, 4], end=(10, 337))
    assert (field(nes, "oam.address"), nes.oam[0]) == (4, 1)


def test_the_first_sprite_searched_is_sprite_0():
    steps = [(8, 330, "stx $2003")]  # $1E: the search starts mid-sprite
    oam = [0xFF] * 0x1E + [0x03, 0, 0, 50]
    assert rendering(steps, oam=oam).memory[0x2002] & 0x40
    assert not rendering([], oam=oam).memory[0x2002] & 0x40


def test_stopping_mid_line_corrupts_a_row_of_oam_once_rendering_resumes():
    oam = [1, 2, 3, 4, 5, 6, 3, 8]
    stop = (11, 20, "sta $2001")
    assert rendering([stop], oam=oam).oam.count(bytes(oam)) == 1
    assert rendering([stop, (20, 0, "stx $2001")], oam=oam).oam.rindex(bytes(oam)) == 8 * 10


def test_a_data_access_while_rendering_steps_across_and_down():
    plain = field(rendering([(10, 20, "bit $0000 + $100")], end=(10, 100)), "scroll.v")
    nudged = field(rendering([(10, 20, "bit $2007")], end=(10, 100)), "scroll.v")
    assert nudged - plain == 0x1001


def test_a_data_read_while_rendering_buffers_what_was_being_fetched():
    vram = {0x2020 + column: column for column in range(32)}
    nes = rendering([(11, 29, "bit $2007")], vram=vram, end=(11, 100))
    assert field(nes, "read_buffer") == 2 + 4  # the tile fetched on dots 33 and 34


def test_a_read_on_an_address_dot_latches_data_as_the_address():
    vram = {0x23C1: 0x47}  # read on dot 20; dots 21 and 22 then fetch a pattern
    nes = rendering([(4, 16, "bit $2007")], chr=bytes(range(256)) * 32, vram=vram, end=(4, 100))
    assert field(nes, "read_buffer") == 0x47


def test_a_new_address_between_the_dots_of_a_fetch_makes_a_hybrid():
    def lit(vram):
        steps = [(4, 40, "stx $2006"), (4, 79, "sta $2006")]  # `v` is $1E00 from dot 82
        chr = bytes(16) + b"\xff" * 16 + bytes(0x2000 - 32)
        screen = rendering(steps, chr=chr, vram=vram | {0x3F03: 0x30}).screen
        return screen[4].any(axis=1).nonzero()[0].tolist()

    assert lit({0x2E0C: 1})[:8] == list(range(96, 104))  # the new high byte, the old low one


def test_sprites_draw_at_once_if_rendering_is_off_on_dot_339():
    steps = [(9, 325, "sta $2001"), (10, 50, "stx $2001")]
    assert rendering(steps, oam=[9, 0, 0, 255], end=(10, 100)).memory[0x2002] & 0x40


def test_a_missed_reload_shows_the_ones_that_the_shifter_takes_in():
    blank = {"chr": bytes(0x2000), "vram": {0x3F02: 0x30}}
    assert not rendering([], **blank).screen.any()
    steps = [(10, 100, "sta $2001"), (10, 112, "stx $2001")]
    assert rendering(steps, **blank).screen[10].any()


@pytest.mark.parametrize(("x", "overflow"), [(3, 0), (200, 1)])
def test_an_x_that_is_off_the_line_realigns_a_misaligned_search(x, overflow):
    # From $1E: one sprite. Realigned, the search goes on from $20, where it finds eight more.
    oam = [0xFF] * 0x1E + [3, 200, 3, x] + [0xE0, 200] + [3, 200, 0xE0, 200] * 7
    nes = rendering([(2, 330, "stx $2003")], oam=oam, end=(3, 300))
    assert nes.memory[0x2002] >> 5 & 1 == overflow


def test_the_pre_render_line_can_load_a_leftover_sprite_for_line_0():
    # Rendering stops with a sprite of Y = 0 found, and resumes too late to forget it.
    steps = [(2, 300, "sta $2001"), (261, 100, "stx $2001")]
    nes = rendering(steps, oam=[0, 0, 0, 40], vram={0x3F13: 0x30}, end=(262, 200))
    lit = nes.screen[0].any(axis=1).nonzero()[0].tolist()
    assert lit == list(range(40, 48))


def test_a_tint_reaches_pixels_that_were_already_chosen():
    nes = rendering([(10, 100, "stx $2001")], mask=0x1F, vram={0x3F03: 0x16})
    coloured = nes.screen[10, :, 0] != nes.screen[10, :, 1]
    assert coloured.tolist().index(True) == 99 - 2


@pytest.mark.parametrize(("alignment", "glitch"), [(0, False), (2, True)])
def test_2000_takes_the_open_bus_for_an_instant(alignment, glitch):
    # $25 is still on the bus as the write begins, and dot 257 copies its nametable bit.
    dot = 257 + (alignment == 2)
    nes = rendering([(dot % 3 + 9, dot, "sta $2500")], end=(dot % 3 + 9, 300), alignment=alignment)
    assert bool(field(nes, "scroll.v") & 0x400) == glitch
