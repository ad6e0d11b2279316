assignments:
  three-digits: {deadline: 2027-04-03 23:59, time_zone: UTC}
