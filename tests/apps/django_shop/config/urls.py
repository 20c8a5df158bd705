from django.contrib.auth.views import LoginView
from django.urls import path
from django.views.generic import TemplateView
from orders import views

urlpatterns = [
    path("", TemplateView.as_view(template_name="home.html")),
    path("login", LoginView.as_view(template_name="login.html")),
    path("orders", views.orders),
    path("orders/<int:order_id>", views.order),
    path("orders/<int:order_id>/receipt", views.receipt),
]
