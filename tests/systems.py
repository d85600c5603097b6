"""Marks for the tests of what not every operating system has."""

import os
import sys

import pytest


def needs(function):
    return pytest.mark.skipif(not hasattr(os, function), reason=f"there is no os.{function}")


def not_on(*platforms, because):
    return pytest.mark.skipif(sys.platform in platforms, reason=because)
