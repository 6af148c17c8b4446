from django.urls import path, re_path

from navstudy.web.participant import graphs, joining, panoramas, questionnaire, walking

urlpatterns = [
    path("s/<slug:slug>/", joining.join, name="join"),
    path("s/<slug:slug>/declined/", joining.declined, name="declined"),
    path("s/<slug:slug>/incompatible/", joining.incompatible, name="incompatible"),
    re_path(rf"^s/(?P<slug>[-\w]+)/{panoramas.IMAGE_PATH}", panoramas.panorama),
    path("p/<slug:token>/", walking.walk, name="walk"),
    path("p/<slug:token>/graphs/<int:pk>/", graphs.graph, name="graph"),
    path("p/<slug:token>/leave/", walking.leave, name="leave"),
    re_path(r"^p/(?P<token>[-\w]+)/answers/(?P<part>before|after)/\Z", questionnaire.answer, name="answer"),
]
