print({"1": 2, "2": "four"}.get(input(), "many"))
