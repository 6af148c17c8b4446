from django.urls import path

from navstudy.web.researcher import scene_editor, scene_routes, scenes

urlpatterns = [
    path("", scenes.scene_list, name="scenes"),
    path("<int:pk>/", scene_editor.editor, name="scene"),
    path("<int:pk>/draft/", scene_editor.draft),
    path("<int:pk>/upload/", scene_editor.upload),
    path("<int:pk>/plans/", scene_editor.add_plan),
    path("<int:pk>/plans/<slug:folder>/", scene_editor.plan),
    path("<int:pk>/routes/", scene_routes.page, name="scene-routes"),
    path("<int:pk>/routes/set/", scene_routes.route_set),
    path("<int:pk>/scene.zip", scenes.download, name="scene-file"),
    path("<int:pk>/copy/", scenes.copy, name="copy-scene"),
    path("<int:pk>/delete/", scenes.delete, name="delete-scene"),
]
