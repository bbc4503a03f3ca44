"""Prints Google's dp-accounting epsilon for each NOISE,RELEASES,DELTA argument."""

import sys

import dp_accounting


def epsilon(noise: float, releases: int, delta: float) -> float:
    accountant = dp_accounting.pld.PLDAccountant()
    accountant.compose(dp_accounting.GaussianDpEvent(noise), releases)
    return float(accountant.get_epsilon(delta))


for argument in sys.argv[1:]:
    noise, releases, delta = argument.split(",")
    print(epsilon(float(noise), int(releases), float(delta)))
