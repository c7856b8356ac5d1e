name: order
initialState: placed
states:
  placed:
    events:
      Ship: {commands: [{name: takeFromStock}], targetState: shipped}
      Cancel: {targetState: cancelled}
      Expire: {timeout: {afterHours: 48}, targetState: cancelled}
  shipped:
    events:
      Deliver: {targetState: delivered}
  delivered: {}
  cancelled: {}
