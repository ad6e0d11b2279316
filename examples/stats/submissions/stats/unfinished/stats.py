def median(numbers):
    if not numbers:
        raise ValueError("no numbers")
    numbers.sort()
    return (numbers[(len(numbers) - 1) // 2] + numbers[len(numbers) // 2]) / 2
