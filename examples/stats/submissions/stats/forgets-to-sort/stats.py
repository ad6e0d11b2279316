def median(numbers):
    if len(numbers) == 0:
        raise ValueError
    half = len(numbers) // 2
    if len(numbers) % 2 == 1:
        return numbers[half]
    return (numbers[half - 1] + numbers[half]) / 2


def modes(numbers):
    return {n for n in numbers if numbers.count(n) == max(map(numbers.count, numbers))}
