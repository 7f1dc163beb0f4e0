# docs:recipe-settings
spring.application.name: shop         # keeps its records apart from other applications'
spring.sql.init.mode: always          # runs your schema.sql
idem.jdbc.initialize-schema: always   # creates idem's table
# docs:end

# docs:payment-settings
provider.url: http://localhost:8081
spring.http.client.read-timeout: 30s  # on Boot 4: spring.http.clients.read-timeout
# docs:end

# docs:webhook-settings
webhook.secret: your-secret
# docs:end
