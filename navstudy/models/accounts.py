from django.conf import settings
from django.db import models


class SignInLink(models.Model):
    """Works once. Only the token's hash is stored, so a copy of the database signs nobody in."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
