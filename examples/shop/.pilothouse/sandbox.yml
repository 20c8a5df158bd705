setup:
  - pilothouse sandbox install
  - python -m shop.orders
manifest: pilothouse sandbox manifest --app shop.app:app
start: uvicorn shop.app:app --host 127.0.0.1 --port $PORT
