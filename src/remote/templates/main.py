import muster

for item in muster.queue():
    with item:
        name = item.data.get("name")
        if not name:
            raise muster.BusinessError("There is nobody to greet.")
        print(f"Hello, {name}!")
        item.output = {"greeted": name}
