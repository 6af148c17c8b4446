from django.urls import path

from navstudy.web.researcher import comparison, generate, reasons, review, sources, tasks

urlpatterns = [
    path("", tasks.task_sets, name="task-sets"),
    path("generate/", generate.generate, name="generate"),
    path("<int:pk>/", tasks.task_list, name="task-set"),
    path("<int:pk>/tasks.jsonl", tasks.task_file, name="task-file"),
    path("<int:pk>/copy/", tasks.copy, name="copy-tasks"),
    path("<int:pk>/rename/", tasks.rename, name="rename-tasks"),
    path("<int:pk>/delete/", tasks.delete, name="delete-tasks"),
    path("<int:pk>/reasons/", reasons.review_reasons, name="reasons"),
    path("<int:pk>/detect/", sources.detect, name="detect"),
    path("<int:pk>/sources/", sources.source_list, name="sources"),
    path("<int:pk>/compare/", comparison.comparison, name="compare-sources"),
    path("<int:pk>/sources/run/", sources.run_model, name="run-model"),
    path("<int:pk>/sources/upload/", sources.upload, name="upload-source"),
    path("<int:pk>/sources/remove/", sources.remove, name="remove-source"),
    path("<int:pk>/<int:task_id>/", review.review, name="review"),
    path("<int:pk>/<int:task_id>/edit/", review.edit, name="edit-task"),
]
