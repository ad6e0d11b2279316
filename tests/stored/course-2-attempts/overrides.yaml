double:
  ada: {late: {days: 1, reason: We accept the second upload}}
  bob: {review: {verdict: pass, reason: The report came by itself}}
