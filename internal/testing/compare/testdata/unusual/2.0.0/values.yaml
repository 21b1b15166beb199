order: [second, third, first]
