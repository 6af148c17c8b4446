from django.conf import settings
from django.db import models


class Scene(models.Model):
    name = models.CharField(max_length=255, unique=True)  # task files name scenes, so names are not per owner
    # A scene imported by command has no owner, and every researcher can use it.
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    # viewpoints, positions, heights and links, as in navcore.scenes.Scene; empty until a photo is placed. It may also
    # have rings, as [viewpoint, neighbour, heading, elevation], and turns: how far each viewpoint's tiles are turned.
    graph = models.JSONField()
    panoramas = models.JSONField(default=dict)  # viewpoint: [folder of its tiles, tiles along a face's side]
    labels = models.JSONField(default=dict)  # viewpoint: {room, objects, sightings}
    scale_known = models.BooleanField(default=True)
    revision = models.PositiveIntegerField(default=0)  # rises with each change, so that processes can cache a scene

    def __str__(self) -> str:
        return self.name


class SceneDraft(models.Model):
    """What the editor works on. The scene follows it at once, unless tasks depend on the scene."""

    scene = models.OneToOneField(Scene, models.CASCADE, primary_key=True, related_name="+")
    content = models.JSONField()  # a navcore.placing.draft.Draft
    photos = models.JSONField(default=dict)  # like Scene.panoramas, with those that are unplaced or removed
    version = models.PositiveIntegerField(default=0)  # rises with each change, so that no save overwrites another
    applied = models.BooleanField(default=True)  # whether the scene is as this draft has it
    notes = models.JSONField(default=list)  # what the last upload left out
    uploaded = models.BigIntegerField(default=0)  # bytes that have been announced since the worker last took them in
    job = models.ForeignKey("Job", models.SET_NULL, null=True, related_name="+")
