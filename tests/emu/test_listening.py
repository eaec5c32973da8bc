"""What a replay at the game's own pace needs of the console."""

from emu import Button, Console, Voice
from tests.tiny import WARM_UP, rom

READER = rom("""
reset:  lda #1
        sta $4016
        lda #0
        sta $4016
        lda $4016
        and #1
        sta $10
        inc $11
        jmp reset
""")


def test_buttons_set_at_the_strobe_are_the_ones_read():
    nes, seen = Console(READER), []

    def alternate():
        seen.append(nes.memory[0x10])
        nes.set_buttons(Button.A * (len(seen) % 2))

    with nes.on_strobe(alternate):
        nes.step(9 * 5)
    nes.step(9)
    assert (seen, nes.memory[0x11]) == ([0, 1, 0, 1, 0], 6)


def test_watching_the_strobe_and_stopping_at_cycles_change_nothing():
    plain, watched = Console(READER), Console(READER)
    plain.run_frames(2)
    with watched.on_strobe(lambda: None):
        watched.run_to_cycle(1000)
        assert 1000 <= watched.cycle < 1006
        watched.run_to_cycle(10**9)
        assert watched.frame == 1
        watched.run_frames()
    assert watched.save_state() == plain.save_state()


def test_voices_pixels_and_rendering():
    writes = {0x4015: 0x0F, 0x4000: 0x79, 0x4002: 0xFD, 0x4003: 0, 0x4004: 0x24, 0x4005: 0xF9}
    writes |= {0x4006: 0xFF, 0x4007: 3, 0x4008: 0xFF, 0x400A: 50, 0x400B: 0, 0x2001: 0x20 | 0x08}
    stores = "".join(f"lda #{value}\nsta ${address:04X}\n" for address, value in writes.items())
    nes = Console(rom(f"reset: sei\n{WARM_UP}\n{stores}\nidle: jmp idle"))
    assert (nes.rendering, set(nes.voices.values())) == (False, {None})
    nes.run_frames(5)
    assert nes.voices == {
        "pulse1": Voice(0xFD, 9, 1),
        "pulse2": Voice(None, None, 0),
        "triangle": Voice(50, 15, 0),
        "noise": None,
        "dmc": None,
    }
    colours, tints = set(nes.pixels[: 256 * 240]), set(nes.pixels[256 * 240 :])
    assert (nes.rendering, colours, len(tints), 0 in tints) == (
        True,
        {nes.ppu_memory[0x3F00]},
        1,
        False,
    )
