"""Runs all of `check`'s probes on one recording."""

from harness.analysis.hazards import Finding, Hazards
from harness.analysis.power_on import PowerOnCheck, sampler_for
from harness.game.build import Build
from harness.run import Recording, Run
from harness.support.errors import CrashError


def check(build: Build, recording: Recording, ignored: frozenset[int]) -> list[Finding]:
    """Lists the findings. `ignored` are the addresses that are left unset on purpose."""
    run = Run(build, recording, sampler=sampler_for(build))
    hazards, power_on = Hazards(run, ignored), PowerOnCheck(run, ignored)
    with run.attach(hazards, power_on):
        try:
            run.play()
        except CrashError as error:
            return [*hazards.findings, Finding("crash", error.frame, error.cause, None)]
    return hazards.findings + power_on.findings
