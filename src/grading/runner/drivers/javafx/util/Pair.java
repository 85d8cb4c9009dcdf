package javafx.util;

/** A substitute for JavaFX's `Pair`, which LeetCode provides and a standard JDK lacks. */
public class Pair<K, V> extends java.util.AbstractMap.SimpleImmutableEntry<K, V> {
  public Pair(K key, V value) {
    super(key, value);
  }

  // The inherited hash code is `key ^ value`, which is 0 for every cell on the main diagonal. Such
  // collisions make hash sets of cells slow.
  @Override
  public int hashCode() {
    return 1009 * java.util.Objects.hashCode(getKey()) + java.util.Objects.hashCode(getValue());
  }
}
