assignments:
  stats:
    main: stats
    reference: reference/stats.py
    mistakes: reference/mistakes
    tolerance: 1e-9
    forbid: [statistics, numpy]
