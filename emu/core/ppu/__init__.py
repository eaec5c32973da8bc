"""Models the 2C02 picture processor. `ppu` steps the dots and `ports` is what the CPU sees."""
