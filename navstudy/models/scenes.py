from django.db import models


class Scene(models.Model):
    name = models.CharField(max_length=255, unique=True)
    graph = models.JSONField()  # viewpoints, positions, heights and links, as in navcore.scenes.Scene
    panoramas = models.JSONField(default=dict)  # viewpoint: [folder of its tiles, tiles along a face's side]
    labels = models.JSONField(default=dict)  # viewpoint: {room, objects}
    revision = models.PositiveIntegerField(default=0)  # rises with each change, so that processes can cache a scene

    def __str__(self) -> str:
        return self.name
