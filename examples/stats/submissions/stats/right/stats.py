def median(numbers):
    if len(numbers) == 0:
        raise ValueError
    numbers = sorted(numbers)
    return numbers[(len(numbers) - 1) // 2] / 2 + numbers[len(numbers) // 2] / 2


def modes(numbers):
    return {n for n in numbers if numbers.count(n) == max(map(numbers.count, numbers))}


print("Testing:", median([1, 2, 3]))
