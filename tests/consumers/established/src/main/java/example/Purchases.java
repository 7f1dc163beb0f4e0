package example;

import jakarta.persistence.EntityManager;
import org.springframework.stereotype.Service;

@Service
public class Purchases {

    private final EntityManager entities;
    private final Stock stock;

    Purchases(EntityManager entities, Stock stock) {
        this.entities = entities;
        this.stock = stock;
    }

    public Purchase add(String sku) {
        Purchase purchase = new Purchase();
        entities.persist(purchase);
        purchase.sku = sku;
        stock.takeOne(sku);
        return purchase;
    }
}
