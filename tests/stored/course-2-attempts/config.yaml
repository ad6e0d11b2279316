assignments:
  double:
    reference: reference.py
    deadline: 2027-03-12 23:59
    time_zone: UTC
