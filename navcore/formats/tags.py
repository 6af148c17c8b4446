"""The Photo Sphere (GPano) tags that 360° cameras and phones write into a photo's XMP."""

import math
import re
from dataclasses import dataclass

from navcore.errors import InputError
from navcore.geometry import camera_rotation
from navcore.images import Crop, ImageFile, PanoramaSource, opened

CROP_TAGS = (
    "FullPanoWidthPixels",
    "FullPanoHeightPixels",
    "CroppedAreaLeftPixels",
    "CroppedAreaTopPixels",
    "CroppedAreaImageWidthPixels",
    "CroppedAreaImageHeightPixels",
)


@dataclass(frozen=True)
class Tags:
    heading: float = 0.0  # by the compass
    pitch: float = 0.0
    roll: float = 0.0
    crop: Crop | None = None


def read_tags(file: ImageFile) -> Tags:
    """Reads only the header. A photo that cannot be opened has no tags; whoever needs its pixels reports it."""
    try:
        with opened(file) as image:
            xmp, (width, height) = image.info.get("xmp") or b"", image.size
    except InputError:
        return Tags()
    # A tag is an element or an attribute, as its writer pleases.
    found = re.findall(rb"GPano:(\w+)\s*(?:>|=\s*[\"'])\s*([-+]?\d{1,9}(?:\.\d*)?(?:[eE]-\d+)?)", xmp)
    tags = {name.decode(): float(value) for name, value in found}
    heading, pitch, roll = (math.radians(tags.get(f"Pose{name}Degrees", 0)) for name in ("Heading", "Pitch", "Roll"))
    return Tags(heading, pitch, roll, _crop(tags, width / height))


def tagged_photo(file: ImageFile, heading: float = 0.0) -> PanoramaSource:
    """An equirectangular photo, levelled and placed on the sphere as its tags say."""
    tags = read_tags(file)
    rotation = camera_rotation(heading, tags.pitch, tags.roll)
    return PanoramaSource("equirectangular", (file,), tuple(rotation.ravel().tolist()), tags.crop)


def _crop(tags: dict[str, float], aspect: float) -> Crop | None:
    """None for a whole sphere, and for tags that no longer fit the picture because an editor has cut it since."""
    full_width, full_height, left, top, width, height = (tags.get(name, 0.0) for name in CROP_TAGS)
    full_height = full_height or full_width / 2
    if min(full_width, full_height, width, height) <= 0 or abs(width / height / aspect - 1) > 0.02:
        return None
    if width >= full_width and height >= full_height:
        return None
    return Crop(left / full_width, top / full_height, width / full_width, height / full_height)
