"""The Celery app. Without Redis, messages are files in the home, so a single machine needs no other service."""

from celery import Celery
from django.conf import settings

app = Celery("navstudy")
app.conf.update(task_ignore_result=True, worker_enable_remote_control=False, worker_prefetch_multiplier=1)

if settings.REDIS_URL:
    app.conf.update(broker_url=settings.REDIS_URL, broker_connection_max_retries=None)
    app.conf.broker_transport_options = {"max_retries": 0, "socket_connect_timeout": 2, "socket_timeout": 5}
else:
    folder = settings.HOME / "queue"
    (folder / "messages").mkdir(parents=True, exist_ok=True)
    app.conf.broker_url = "filesystem://localhost"
    app.conf.broker_transport_options = {
        "data_folder_in": str(folder / "messages"),
        "data_folder_out": str(folder / "messages"),
        "control_folder": str(folder / "control"),
        "polling_interval": 0.2,
    }
