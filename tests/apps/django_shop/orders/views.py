from django.contrib.auth.decorators import login_required
from django.core.mail import send_mail
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from orders.models import Order


@login_required
def orders(request):
    status = request.GET.get("status")
    found = Order.objects.filter(status=status) if status else Order.objects.all()
    return render(request, "orders.html", {"orders": found.select_related("customer")})


@login_required
def order(request, order_id):
    return render(request, "order.html", {"order": get_object_or_404(Order, pk=order_id)})


@login_required
@require_POST
def receipt(request, order_id):
    found = get_object_or_404(Order, pk=order_id)
    text = f"You paid ${found.total}. See https://shop.example/orders/{found.id}?from=mail."
    send_mail(f"Receipt for {found.number}", text, None, [request.user.email])
    return render(request, "order.html", {"order": found, "sent": True})
