# @package _global_
task:
  name: checkworthy
  metric: f1
  positive: "Yes"
  labels: ["No", "Yes"]
