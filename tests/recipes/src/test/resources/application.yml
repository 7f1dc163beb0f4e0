# docs:recipe-settings
spring.application.name: shop         # keeps its records apart from other applications'
spring.sql.init.mode: always          # runs your schema.sql
idem.jdbc.initialize-schema: always   # creates idem's table
# docs:end

# docs:payment-settings
stripe.key: sk_test_yours
stripe.url: http://localhost:12111  # your mock; for Stripe itself, https://api.stripe.com
payments.finish-after: 1m
spring.jpa.open-in-view: false
# docs:end

# docs:webhook-settings
webhook.secret: your-secret
# docs:end
