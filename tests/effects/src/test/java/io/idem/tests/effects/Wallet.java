package io.idem.tests.effects;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity
class Wallet {

    @Id
    String id;

    Wallet() {}

    Wallet(String id) {
        this.id = id;
    }
}
