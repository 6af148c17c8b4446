"""Matching needs level photos, and a camera is often a degree or two off. The upright edges of a building tell."""

import math
from dataclasses import replace

import cv2
import numpy as np

from navcore.geometry import camera_rotation
from navcore.panoramas import Panorama

WIDTH = 1536
MOST = math.radians(7)
LEAST_EDGE = 2000  # pixels


def levelled(panorama: Panorama) -> Panorama:
    return _nearer_level(_nearer_level(panorama))  # the pixel grid draws each estimate towards no change


def _nearer_level(panorama: Panorama) -> Panorama:
    """The plane through the camera and an upright edge holds the true vertical, so the vertical is the direction that
    is most nearly perpendicular to the normals of all such planes."""
    rows = np.arange(WIDTH // 8, WIDTH * 3 // 8)
    sharp = cv2.cvtColor(panorama.unrolled(WIDTH)[rows], cv2.COLOR_RGB2GRAY).astype(np.float32)
    grey = cv2.GaussianBlur(sharp, (0, 0), 1.2)
    slope = cv2.Scharr(grey, cv2.CV_32F, 1, 0) - 1j * cv2.Scharr(grey, cv2.CV_32F, 0, 1)
    # Squaring makes an edge's two sides agree, and averaging along it smooths away the steps of its pixels.
    squared = slope**2
    real, imaginary, power = (cv2.blur(part, (5, 45)) for part in (squared.real, squared.imag, np.abs(squared)))
    row, column = np.nonzero((np.abs(slope) > 60) & (np.hypot(real, imaginary) > 0.95 * power))
    heading, elevation = (column + 0.5 - WIDTH / 2) * math.tau / WIDTH, (WIDTH / 4 - rows[row] - 0.5) * math.tau / WIDTH
    lean = np.arctan(np.tan(np.arctan2(imaginary[row, column], real[row, column]) / 2) * np.cos(elevation))
    right = np.array([np.cos(heading), -np.sin(heading), np.zeros_like(heading)])
    up = np.array([-np.sin(heading) * np.sin(elevation), -np.cos(heading) * np.sin(elevation), np.cos(elevation)])
    normals = (right * np.cos(lean) + up * np.sin(lean)).T
    normals = normals[np.abs(normals[:, 2]) < MOST]
    if len(normals) < LEAST_EDGE:
        return panorama
    tilt = np.zeros(2)
    for tolerance in np.radians([5, 4, 3, 2, 2, 2]):
        weighted = normals[:, :2].T / (1 + ((normals[:, :2] @ tilt + normals[:, 2]) / tolerance) ** 2) ** 2
        tilt = -np.linalg.solve(weighted @ normals[:, :2] + 20 * np.eye(2), weighted @ normals[:, 2])
    correction = camera_rotation(0, tilt[1], -tilt[0]) @ camera_rotation(0).T
    return replace(panorama, rotation=correction @ panorama.rotation)
