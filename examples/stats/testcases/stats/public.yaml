cases:
  - {name: odd, call: 'median([5, 1, 3])'}
  - {name: even, call: 'median([0.7, 0.1, 9, 0.2])'}
  - {name: empty, call: 'median([])', raises: ValueError}
  - {name: two-modes, call: 'modes([4, 1, 4, 2, 1])'}
  - name: list-is-unchanged
    setup: |
      numbers = [3, 1, 2]
      median(numbers)
    call: numbers
