order: [first, second]
