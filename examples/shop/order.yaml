name: order
initialState: placed
states:
  placed:
    events:
      Ship: {targetState: shipped}
      Cancel: {targetState: cancelled}
      Expire: {timeout: {afterHours: 48}, targetState: cancelled}
  shipped:
    events:
      Deliver: {targetState: delivered}
  delivered: {}
  cancelled: {}
