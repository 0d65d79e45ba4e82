package org.example.shelving;

/** A map from a library that no tool has heard of: three racks of chained slots. */
public class Shelves<K, V> {
    static class Slot {
        Object key, value;
        Slot sibling;
    }

    static class Rack {
        final Slot[] slots = new Slot[1024];
    }

    private final Rack[] racks = {new Rack(), new Rack(), new Rack()};

    public void put(K key, V value) {
        int hash = key.hashCode() & Integer.MAX_VALUE;
        Slot[] slots = racks[hash % racks.length].slots;
        Slot slot = new Slot();
        slot.key = key;
        slot.value = value;
        slot.sibling = slots[hash % slots.length];
        slots[hash % slots.length] = slot;
    }
}
