"""Runs all of `check`'s probes on one recording."""

from harness.analysis.hazards import Finding, Hazards
from harness.analysis.power_on import PowerOnCheck, sampler_for, written_by_scenario
from harness.analysis.rules import Rules
from harness.game.build import Build
from harness.run import Recording, Run
from harness.support.errors import CrashError


def check(
    build: Build, recording: Recording, ignored: frozenset[int], rules: Rules
) -> list[Finding]:
    """Lists the findings. `ignored` are the addresses that are left unset on purpose."""
    run = Run(build, recording, sampler=sampler_for(build))
    hazards = Hazards(run, ignored | written_by_scenario(run))
    power_on, watch = PowerOnCheck(run, ignored), rules.watch(run)
    with run.attach(hazards, power_on, *filter(None, [watch])):
        try:
            run.play()
        except CrashError as error:
            return [*hazards.findings, Finding("crash", error.frame, error.cause, None)]
    broken = [
        Finding("rule", each.frame, each.message, None)
        for each in (watch.breaches if watch else ())
    ]
    return hazards.findings + power_on.findings + broken
